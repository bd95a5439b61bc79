import io.cloudevents.CloudEvent;
import io.cloudevents.kafka.CloudEventDeserializer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

public class Reader {
  private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSSX");

  public static void main(String[] arguments) {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", arguments[0], "isolation.level", "read_committed", "auto.offset.reset", "earliest");
    try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new CloudEventDeserializer())) {
      consumer.assign(List.of(new TopicPartition(arguments[1], 0)));
      for (int left = Integer.parseInt(arguments[2]); left > 0; ) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          print(record.value());
          --left;
        }
      }
    }
  }

  private static void print(CloudEvent event) {
    System.out.printf("%s %s %s %s %s %s %s %s%n", event.getSpecVersion(), event.getId(), event.getSource(),
        event.getType(), event.getSubject(), TIME.format(event.getTime()), event.getDataContentType(),
        new String(event.getData().toBytes(), StandardCharsets.UTF_8));
  }
}
