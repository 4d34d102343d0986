<!-- Tells Maven which jars the tests' Kafka broker needs. .ci/cluster gives the version. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>topictide</groupId>
  <artifactId>test-broker</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${kafka.version}</version>
    </dependency>
  </dependencies>
</project>
