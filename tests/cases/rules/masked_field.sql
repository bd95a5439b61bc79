CREATE TABLE customer (id BIGINT PRIMARY KEY, phone VARCHAR(20));
-- start
-- The last has full-width digits, of three bytes each.
INSERT INTO customer VALUES (1, '13812345678'), (2, NULL), (3, '１３９００００１１１１');
