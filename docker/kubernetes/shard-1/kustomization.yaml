resources: [../base]
nameSuffix: -shard-1

labels:
  - pairs: {app.kubernetes.io/instance: shard-1}
    includeSelectors: true

configMapGenerator:
  - name: aftercommit-variables
    behavior: merge
    literals:
      - SHARD=shard-1
      - MYSQL_URL=mysql://cdc@mysql-shard-1:3306
