-- What the shop adds to ../delayed-release.sql and ../local-message.sql, which come first.

CREATE TABLE shop.product (sku_id BIGINT PRIMARY KEY, name VARCHAR(64) NOT NULL);
INSERT INTO shop.product VALUES (1, 'tea'), (2, 'teapot'), (3, 'cup');

-- The messages that a service has handled. Each service has such a table, in its own database.
CREATE TABLE shop.inbox (
  queue      VARCHAR(255) NOT NULL,
  message_id VARBINARY(255) NOT NULL,
  handled_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (queue, message_id)
);

CREATE TABLE inventory.inbox LIKE shop.inbox;
CREATE TABLE inventory.stock (
  sku_id   BIGINT PRIMARY KEY,
  ware_id  BIGINT NOT NULL,
  quantity INT NOT NULL,
  locked   INT NOT NULL DEFAULT 0,
  CONSTRAINT enough_stock CHECK (locked <= quantity)
);
INSERT INTO inventory.stock (sku_id, ware_id, quantity) VALUES (1, 1, 1000000), (2, 1, 1000000), (3, 2, 1000000);

CREATE DATABASE coupon;
CREATE TABLE coupon.inbox LIKE shop.inbox;
CREATE TABLE coupon.coupon (code VARCHAR(32) PRIMARY KEY, remaining INT NOT NULL);
INSERT INTO coupon.coupon VALUES ('WELCOME', 1000000);
CREATE TABLE coupon.deduction (
  id       BIGINT AUTO_INCREMENT PRIMARY KEY,
  code     VARCHAR(32) NOT NULL,
  order_sn VARCHAR(64) NOT NULL
);
