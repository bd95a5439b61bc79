CREATE TABLE stock (sku VARCHAR(20) PRIMARY KEY, quantity INT NOT NULL, reorder_level INT);
INSERT INTO stock VALUES ('mug', 12, 10), ('pen', 12, 5), ('tea', 12, NULL);
-- start
UPDATE stock SET quantity = 10;
UPDATE stock SET quantity = 7;
-- Mugs are low already.
UPDATE stock SET quantity = 6;
-- The threshold can move too.
UPDATE stock SET reorder_level = 8 WHERE sku = 'pen';
-- After a delivery they can run low again.
UPDATE stock SET quantity = 50 WHERE sku = 'mug';
UPDATE stock SET quantity = 0 WHERE sku = 'mug';
