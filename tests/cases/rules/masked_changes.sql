CREATE TABLE customer (id BIGINT PRIMARY KEY, name VARCHAR(20), phone VARCHAR(20), password VARCHAR(20));
INSERT INTO customer VALUES (1, 'Ada', '13812345678', 'hunter2');
-- start
INSERT INTO customer VALUES (2, 'Bo', NULL, 'letmein');
UPDATE customer SET phone = '13900001111' WHERE id = 1;
-- A new column stays out.
ALTER TABLE customer ADD passport VARCHAR(20) DEFAULT 'E12345678' AFTER id;
UPDATE customer SET phone = '13700002222' WHERE id = 2;
DELETE FROM customer WHERE id = 1;
