CREATE TABLE orders (id BIGINT PRIMARY KEY, total DECIMAL(10,2));
CREATE TABLE order_item (id BIGINT PRIMARY KEY, order_id BIGINT, sku VARCHAR(20), quantity INT, KEY (order_id));
-- start
BEGIN;
INSERT INTO orders VALUES (1, 59.70);
INSERT INTO order_item VALUES (1, 1, 'mug', 3), (2, 1, 'pen', 1);
COMMIT;
INSERT INTO orders VALUES (2, 0);
