<!-- The jars of Debezium's MySQL connector. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>aftercommit</groupId>
  <artifactId>debezium</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-mysql</artifactId>
      <version>${wanted}</version>
    </dependency>
  </dependencies>
</project>
