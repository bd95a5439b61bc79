CREATE DATABASE IF NOT EXISTS demo;
CREATE TABLE demo.demo_dispatch_task (
  id BIGINT AUTO_INCREMENT PRIMARY KEY,
  biz_type VARCHAR(32) NOT NULL,
  biz_id VARCHAR(64) NOT NULL,
  status TINYINT NOT NULL DEFAULT 0,
  retry_count INT NOT NULL DEFAULT 0,
  created_at DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
  sent_at DATETIME NULL,
  KEY (status, created_at)
);
GRANT UPDATE ON demo.demo_dispatch_task TO cdc;
