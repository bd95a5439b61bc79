import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;

/** Declares the table `stock` with its one argument, and prints each change that Flink reads from it. */
public class ReadWithFlink {
  public static void main(String[] arguments) throws Exception {
    Configuration settings = new Configuration();
    settings.setString("parallelism.default", "1");
    for (String part : new String[] {"rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"}) {
      settings.setString(part, "127.0.0.1");
    }
    TableEnvironment tables = TableEnvironment.create(settings);
    tables.executeSql(arguments[0]);
    try (var rows = tables.executeSql("SELECT * FROM stock").collect()) {
      rows.forEachRemaining(System.out::println);
    }
    System.exit(0);
  }
}
