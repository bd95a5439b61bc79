-- Two seconds behind, so that the gate has something to wait for. Replication begins when the server next starts.
CHANGE REPLICATION SOURCE TO SOURCE_HOST = 'source', SOURCE_USER = 'cdc', SOURCE_PASSWORD = 'demo', SOURCE_SSL = 1,
  SOURCE_AUTO_POSITION = 1, SOURCE_CONNECT_RETRY = 5, SOURCE_DELAY = 2;
