CREATE TABLE orders (id BIGINT PRIMARY KEY, total DECIMAL(10,2));
-- start
INSERT INTO orders VALUES (1, 1000.00), (2, 1000.01), (3, NULL);
-- Order 1 crosses the line. Order 2 is over it already.
UPDATE orders SET total = total + 500;
-- NULL is not over it, so order 3 crosses it now.
UPDATE orders SET total = 2000 WHERE id = 3;
-- Never committed as large.
BEGIN; INSERT INTO orders VALUES (4, 5000); UPDATE orders SET total = 50 WHERE id = 4; COMMIT;
BEGIN; INSERT INTO orders VALUES (5, 5000); ROLLBACK;
DELETE FROM orders;
