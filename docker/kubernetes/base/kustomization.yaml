resources: [pair.yaml]

# Their names carry a hash, so a change rolls the pods.
configMapGenerator:
  - name: aftercommit-config
    files: [config.toml]
  - name: aftercommit-variables
    literals:
      - KAFKA_URL=kafka://kafka:9092
