CREATE DATABASE IF NOT EXISTS shop;

CREATE TABLE shop.orders (
  id       BIGINT AUTO_INCREMENT PRIMARY KEY,
  order_sn VARCHAR(64) NOT NULL UNIQUE,
  status   ENUM('UNPAID', 'PAID', 'CANCELLED') NOT NULL DEFAULT 'UNPAID'
);

CREATE TABLE shop.order_item (
  order_id BIGINT NOT NULL,
  sku_id   BIGINT NOT NULL,
  sku_num  INT NOT NULL,
  PRIMARY KEY (order_id, sku_id)
);

CREATE DATABASE IF NOT EXISTS inventory;

-- A work order: the stock that is locked for one order.
CREATE TABLE inventory.stock_task (
  id       BIGINT AUTO_INCREMENT PRIMARY KEY,
  order_sn VARCHAR(64) NOT NULL,
  KEY (order_sn)
);

CREATE TABLE inventory.stock_task_detail (
  id      BIGINT AUTO_INCREMENT PRIMARY KEY,
  task_id BIGINT NOT NULL,
  sku_id  BIGINT NOT NULL,
  sku_num INT NOT NULL,
  ware_id BIGINT NOT NULL,
  status  ENUM('LOCKED', 'RELEASED') NOT NULL DEFAULT 'LOCKED',
  KEY (task_id)
);
