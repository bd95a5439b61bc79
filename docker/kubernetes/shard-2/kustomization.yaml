resources: [../base]
nameSuffix: -shard-2

labels:
  - pairs: {app.kubernetes.io/instance: shard-2}
    includeSelectors: true

configMapGenerator:
  - name: aftercommit-variables
    behavior: merge
    literals:
      - SHARD=shard-2
      - MYSQL_URL=mysql://cdc@mysql-shard-2:3306
