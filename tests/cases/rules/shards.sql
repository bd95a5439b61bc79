CREATE TABLE t_order_0 (id BIGINT PRIMARY KEY, total DECIMAL(10,2));
CREATE TABLE t_order_15 LIKE t_order_0;
CREATE TABLE t_order_99 LIKE t_order_0;
CREATE TABLE t_order_0_bak LIKE t_order_0;
CREATE TABLE t_order_ LIKE t_order_0;
CREATE TABLE t_order_item_0 (id BIGINT PRIMARY KEY, order_id BIGINT);
-- start
INSERT INTO t_order_0 VALUES (1, 5);
INSERT INTO t_order_item_0 VALUES (7, 1);
INSERT INTO t_order_0_bak SELECT * FROM t_order_0;
INSERT INTO t_order_ VALUES (8, 5);
INSERT INTO t_order_99 VALUES (9, 5);
INSERT INTO t_order_15 VALUES (2, 5);
-- A new shard needs no restart.
CREATE TABLE t_order_16 LIKE t_order_0;
INSERT INTO t_order_16 VALUES (3, 5);
