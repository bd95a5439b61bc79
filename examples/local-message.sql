CREATE DATABASE IF NOT EXISTS shop;

CREATE TABLE shop.local_message (
  id         BIGINT AUTO_INCREMENT PRIMARY KEY,
  biz_key    VARCHAR(64) NOT NULL,
  payload    TEXT NOT NULL,
  status     VARCHAR(16) NOT NULL DEFAULT 'PENDING',  -- then SENT, then DONE
  created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
  updated_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
  KEY (status, updated_at)                            -- for the resend query
);
