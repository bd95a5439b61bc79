CREATE TABLE orders (id BIGINT PRIMARY KEY, ext JSON);
-- start
INSERT INTO orders VALUES
  (1, '{"channel": "app", "address": {"city": "Hangzhou"}, "coupons": [7, 9]}'),
  (2, '{"channel": "web", "address": {"city": "Oslo"}}'),
  (3, '{"channel": "app"}'),
  (4, '{}'),
  (5, NULL),
  -- Text from JSON has a binary collation.
  (6, '{"channel": "APP"}');
