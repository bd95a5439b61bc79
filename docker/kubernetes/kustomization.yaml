# An active and standby pair for each shard. They need a Secret `aftercommit` with the key MYSQL_PASSWORD.
resources: [shard-1, shard-2]

images:
  - {name: aftercommit, newName: aftercommit, newTag: 0.1.0}
