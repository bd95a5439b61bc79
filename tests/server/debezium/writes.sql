-- What both connectors follow. The tables `logged_kinds` and `logged_defaults` have just been made as `kinds` and
-- `defaults` were, and each write to those two is repeated on them.
SET time_zone = '+00:00';
INSERT INTO kinds (id) VALUES (1);
INSERT INTO kinds VALUES (2, -128, 255, TRUE, 1, -32768, 65535, -8388608, 16777215, -2147483648, 4294967295,
  -9223372036854775808, 9223372036854775807, 19.99, 19.99, 0.1, 1e15, 12.3456, -12.30, 123456789012345678901234567890.0123456789, 0,
  b'1', b'101000000001', 2025, '2025-03-04', '05:06:07', '23:59:59.123456',
  '2025-03-04 05:06:07', '1969-12-31 23:59:59.120', '2025-03-04 05:06:07.123456', '2025-03-04 05:06:07', '2025-03-04 05:06:07.120',
  'ab', 'a "quote", a \\, a\ttab and 😀', 'café', 'text', 'a', x'00fffe', x'fbff',
  'paid', 'gift,rush', '{"b": [1, 2.5, null], "a": "x"}', ST_GeomFromText('POINT(1.5 2)'), ST_GeomFromText('LINESTRING(0 0, 1 1)', 3857));
UPDATE kinds SET flag = FALSE, one = 0, price = 0.05, wide = -0.0000000001, whole = 128, f = 1e-5, d = 0.001, s = '' WHERE id = 2;
INSERT INTO defaults (id) VALUES (1);

INSERT INTO customer VALUES (1, 'ann@example.com', '13800001111', 'Prefers mornings, and calls first', 'x', 30),
  (2, NULL, NULL, NULL, NULL, NULL), (3, 'zoë@example.com', '1', '😀 hi', 'y', 41);
UPDATE customer SET phone = '13900002222' WHERE id = 1;
UPDATE customer SET email = 'anne@example.com' WHERE id = 1;
DELETE FROM customer WHERE id = 2;

BEGIN;
INSERT INTO order_0 VALUES (10, 1, 19.90), (12, 3, 5), (14, 3, 1000.01), (16, 1, 7);
INSERT INTO order_1 VALUES (11, 1, 0), (13, 1, 2.5), (10, 3, 3);
INSERT INTO line VALUES (10, 'A-1', 2), (10, 'B-2', 1), (11, 'A-1', 5);
COMMIT;
UPDATE order_0 SET total = total + 1;
UPDATE order_0 SET id = 18 WHERE id = 16;
DELETE FROM order_1 WHERE id = 13;
ALTER TABLE order_0 ADD COLUMN status TINYINT NOT NULL DEFAULT 0 AFTER id;
ALTER TABLE order_1 ADD COLUMN status TINYINT NOT NULL DEFAULT 0 AFTER id;
INSERT INTO order_0 VALUES (20, 1, 1, 8);
ALTER TABLE order_0 ALTER COLUMN status SET DEFAULT 2;
INSERT INTO order_0 (id, customer_id, total) VALUES (22, 1, 9);
TRUNCATE line;
INSERT INTO line VALUES (20, 'C-3', 1);

INSERT INTO keyless VALUES (1, 'a');
UPDATE keyless SET a = 2;
DELETE FROM keyless;
INSERT INTO prefixed VALUES ('abcdefgh', 1), ('bcdefghi', 2);
UPDATE prefixed SET code = 'abcdeXYZ' WHERE n = 1;
CREATE TABLE inline_unique (n INT, code VARCHAR(10) UNIQUE);
INSERT INTO inline_unique VALUES (1, 'a'), (2, 'b');
DELETE FROM inline_unique WHERE n = 1;

INSERT INTO outbox VALUES
  ('00000000-0000-0000-0000-000000000001', 'order', '9002', 'OrderCreated', '{"id": 9002, "total": 19.9, "note": null, "items": [{"sku": "A"}]}'),
  ('00000000-0000-0000-0000-000000000002', 'order', '9003', 'OrderCreated', '{"id": 9003}'),
  ('00000000-0000-0000-0000-000000000003', 'customer', 'c-1', 'CustomerMoved', '{"city": "Malmö"}'),
  ('00000000-0000-0000-0000-000000000004', 'order', '9002', 'OrderDropped', NULL);
DELETE FROM outbox;
