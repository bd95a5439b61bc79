-- Each server needs only its own half.
CREATE DATABASE IF NOT EXISTS demo;
CREATE TABLE demo.demo_order (
  id BIGINT PRIMARY KEY,
  created_at DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
  KEY (created_at)
);

CREATE DATABASE IF NOT EXISTS inventory;
CREATE TABLE inventory.reservation (order_id VARCHAR(32) PRIMARY KEY);
