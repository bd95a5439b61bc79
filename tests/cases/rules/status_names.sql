CREATE TABLE orders (id BIGINT PRIMARY KEY, status TINYINT);
-- start
INSERT INTO orders VALUES (1, 0), (2, 9), (3, NULL);
UPDATE orders SET status = 1 WHERE id = 1;
UPDATE orders SET status = 4 WHERE id = 1;
