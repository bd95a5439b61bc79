CREATE DATABASE IF NOT EXISTS demo;
CREATE TABLE demo.event_queue (
  event_id BINARY(16) PRIMARY KEY,
  event_name VARCHAR(64) NOT NULL,
  destination VARCHAR(128) NOT NULL,
  order_id BIGINT NOT NULL,
  body TEXT NOT NULL
);
GRANT DELETE ON demo.event_queue TO cdc;
