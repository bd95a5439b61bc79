CREATE DATABASE IF NOT EXISTS demo;
CREATE TABLE demo.demo_order (
  id BIGINT PRIMARY KEY,
  amount DECIMAL(10,2) NOT NULL,
  notify_status TINYINT NOT NULL DEFAULT 0,
  created_at DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
  KEY (notify_status, created_at)
);
GRANT UPDATE ON demo.demo_order TO cdc;
