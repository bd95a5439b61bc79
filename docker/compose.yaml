# The example shop, with every password "demo". The connector's page is at http://127.0.0.1:9480.
name: aftercommit

x-mysql: &mysql
  image: mysql:8.4
  environment:
    MYSQL_ROOT_PASSWORD: demo
    # Each server would log its own copy of the time zone tables.
    MYSQL_INITDB_SKIP_TZINFO: "1"
  healthcheck:
    # This account is made last, and reaches the replica through the log.
    test: [CMD, mysql, --host=127.0.0.1, --user=cdc, --password=demo, --execute=TABLE shop.product]
    interval: 2s
    retries: 90

x-connector: &connector
  build: {context: .., dockerfile: docker/Dockerfile, target: aftercommit}
  read_only: true
  cap_drop: [ALL]
  tmpfs: [/tmp]
  environment:
    MYSQL_URL: mysql://cdc:demo@source
    REPLICA_URL: mysql://cdc:demo@replica
    KAFKA_URL: kafka://kafka:19092
    AMQP_URL: amqp://shop:demo@rabbitmq

x-after-queues: &after-queues
  source: {condition: service_healthy}
  queues: {condition: service_completed_successfully}

x-shop: &shop
  build: {context: .., dockerfile: docker/Dockerfile, target: shop}
  init: true
  depends_on: *after-queues
  environment:
    AMQP_URL: amqp://shop:demo@rabbitmq
    SHOP_MYSQL_ADDRESS: source:3306
    SHOP_MYSQL_PASSWORD: demo
    SHOP_ORDER_TTL_SECONDS: "30"
    SHOP_STOCK_TTL_SECONDS: "50"

services:
  source:
    <<: *mysql
    command: [--server-id=1, --gtid-mode=ON, --enforce-gtid-consistency=ON]
    ports: ["127.0.0.1:13306:3306"]
    volumes:
      - ../examples/delayed-release.sql:/docker-entrypoint-initdb.d/1.sql:ro
      - ../examples/local-message.sql:/docker-entrypoint-initdb.d/2.sql:ro
      - ../examples/shop/shop.sql:/docker-entrypoint-initdb.d/3.sql:ro
      - ./compose/accounts.sql:/docker-entrypoint-initdb.d/4.sql:ro

  replica:
    <<: *mysql
    command: [--server-id=2, --gtid-mode=ON, --enforce-gtid-consistency=ON, --read-only=ON, --relay-log=relay]
    ports: ["127.0.0.1:13307:3306"]
    volumes: ["./compose/replica.sql:/docker-entrypoint-initdb.d/1.sql:ro"]
    depends_on:
      source: {condition: service_healthy}

  kafka:
    image: apache/kafka:4.2.2 # from 4.3, a lone broker's restart can lose a transaction's markers (KAFKA-20734)
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_LISTENERS: STACK://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: STACK://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: STACK:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"

  rabbitmq:
    image: rabbitmq:4-management
    hostname: rabbitmq
    ports: ["127.0.0.1:5672:5672", "127.0.0.1:15672:15672"]
    environment:
      RABBITMQ_DEFAULT_USER: shop
      RABBITMQ_DEFAULT_PASS: demo
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/5672"]
      interval: 2s
      retries: 90

  # Orders to Kafka, once the replica has them.
  orders:
    <<: *connector
    ports: ["127.0.0.1:9480:9480"]
    volumes: ["./compose/orders.toml:/etc/aftercommit/config.toml:ro"]
    depends_on:
      replica: {condition: service_healthy}
      kafka: {condition: service_started}

  # The shop's own messages, through RabbitMQ.
  delayed-release:
    <<: *connector
    volumes: ["../examples/delayed-release.toml:/etc/aftercommit/config.toml:ro"]
    depends_on: *after-queues

  local-message:
    <<: *connector
    volumes: ["../examples/local-message.toml:/etc/aftercommit/config.toml:ro"]
    depends_on: *after-queues

  queues:
    <<: *shop
    command: [shop-queues]
    depends_on:
      rabbitmq: {condition: service_healthy}

  closer: {<<: *shop, command: [shop-closer]}
  inventory: {<<: *shop, command: [shop-inventory]}
  coupon: {<<: *shop, command: [shop-coupon]}

  customers:
    <<: *shop
    command: [shop-order, simulate, "2", "1"]
    restart: on-failure
    depends_on: [orders, delayed-release, local-message]
