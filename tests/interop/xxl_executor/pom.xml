<!-- Only fetches XXL-JOB's executor library, at -Dxxl.version, for Main.java to run against. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tickwell.tests</groupId>
  <artifactId>xxl-executor</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>com.xuxueli</groupId>
      <artifactId>xxl-job-core</artifactId>
      <version>${xxl.version}</version>
    </dependency>
    <!-- The one that 2.4.1 names cannot read Java 25's classes. -->
    <dependency>
      <groupId>org.apache.groovy</groupId>
      <artifactId>groovy</artifactId>
      <version>5.1.3</version>
    </dependency>
  </dependencies>
</project>
