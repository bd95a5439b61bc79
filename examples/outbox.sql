CREATE DATABASE IF NOT EXISTS demo;
CREATE TABLE demo.demo_outbox (
  id VARCHAR(36) PRIMARY KEY,
  aggregatetype VARCHAR(255) NOT NULL,
  aggregateid VARCHAR(255) NOT NULL,
  type VARCHAR(255) NOT NULL,
  payload JSON
);
