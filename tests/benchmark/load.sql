-- Orders of about 660 bytes in Debezium's format. CALL fill(transactions, rows_in_each) numbers them on from the last.
CREATE TABLE orders (
  id BIGINT PRIMARY KEY,
  order_no CHAR(20) NOT NULL,
  user_id BIGINT NOT NULL,
  status TINYINT NOT NULL,
  quantity INT NOT NULL,
  total DECIMAL(12,2) NOT NULL,
  currency CHAR(3) NOT NULL,
  address VARCHAR(200),
  note VARCHAR(200),
  created_at DATETIME(3) NOT NULL
);

DELIMITER //
CREATE PROCEDURE fill(transactions INT, rows_in_each INT)
BEGIN
  DECLARE last BIGINT DEFAULT (SELECT COALESCE(MAX(id), 0) FROM orders);
  SET cte_max_recursion_depth = rows_in_each + 1;
  WHILE transactions > 0 DO
    INSERT INTO orders
      WITH RECURSIVE ids(id) AS (SELECT last + 1 UNION ALL SELECT id + 1 FROM ids WHERE id < last + rows_in_each)
      SELECT id, LEFT(MD5(id), 20), CRC32(id), id % 5, 1 + id % 9, CRC32(-id) % 100000 / 100, 'EUR',
             CONCAT(CRC32(3 * id) % 999, ' Harbour Street, Flat ', 1 + id % 100), IF(id % 3, NULL, '请放在门口'), NOW(3)
      FROM ids;
    SET last = last + rows_in_each, transactions = transactions - 1;
  END WHILE;
END//
DELIMITER ;
