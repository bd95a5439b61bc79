CREATE DATABASE order_db;
CREATE TABLE order_db.orders (id BIGINT PRIMARY KEY, product_id BIGINT NOT NULL, coupon_id BIGINT);
CREATE DATABASE product_db;
CREATE TABLE product_db.stock (product_id BIGINT PRIMARY KEY, quantity INT NOT NULL);
CREATE DATABASE promotion_db;
CREATE TABLE promotion_db.coupon (id BIGINT PRIMARY KEY, used BOOLEAN NOT NULL DEFAULT FALSE);
