package demo;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.support.AmqpHeaders;
import org.springframework.amqp.support.converter.Jackson2JsonMessageConverter;
import org.springframework.amqp.support.converter.MessageConverter;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Payload;

/** Ordinary listeners that know nothing of aftercommit. Each prints the DTO that it is given. */
@SpringBootApplication
public class Listeners {
  public record Item(long skuId, int quantity) {}

  public record OrderCreated(long orderId, BigDecimal amount, Instant createdAt, List<Item> items) {}

  public record Detail(long id, long skuId, int skuNum, long wareId) {}

  public record StockLocked(long id, String orderSn, Detail detail) {}

  @KafkaListener(topics = "demo.order.created", groupId = "inventory")
  void onOrderCreated(
      @Payload OrderCreated order, @Header(KafkaHeaders.RECEIVED_KEY) String key, @Header("type") String type) {
    System.out.println("kafka " + type + " " + key + " " + order);
  }

  @RabbitListener(queues = "stock.release.stock.queue")
  void onStockLocked(
      @Payload StockLocked locked, @Header(AmqpHeaders.MESSAGE_ID) String id, @Header(AmqpHeaders.TYPE) String type) {
    System.out.println("rabbitmq " + type + " " + id + " " + locked);
  }

  @Bean
  static MessageConverter json() {
    return new Jackson2JsonMessageConverter();
  }

  public static void main(String[] arguments) {
    SpringApplication.run(Listeners.class, arguments);
  }
}
