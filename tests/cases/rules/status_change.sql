CREATE TABLE orders (id BIGINT PRIMARY KEY, status VARCHAR(20), note VARCHAR(20));
-- start
INSERT INTO orders VALUES (1, 'new', ''), (2, NULL, '');
UPDATE orders SET status = 'paid';
UPDATE orders SET note = 'gift';
-- Two steps in one transaction are one change, and a step there and back is none.
BEGIN;
UPDATE orders SET status = 'packed';
UPDATE orders SET status = IF(id = 1, 'shipped', 'paid'), note = 'rush';
COMMIT;
UPDATE orders SET status = NULL WHERE id = 2;
DELETE FROM orders;
