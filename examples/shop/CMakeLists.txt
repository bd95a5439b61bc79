# mysql-connector-c++ brings a MySQL client of its own, so nothing here may link with the project's libraries.
find_library(MYSQLCPPCONN_LIBRARY mysqlcppconn REQUIRED)
pkg_check_modules(shop_rabbitmq REQUIRED IMPORTED_TARGET librabbitmq)

add_library(shop_database STATIC database.cpp)
target_include_directories(shop_database PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(shop_database PUBLIC fmt::fmt PRIVATE "${MYSQLCPPCONN_LIBRARY}")

add_library(shop_messaging STATIC broker.cpp consumer.cpp)
target_link_libraries(shop_messaging PUBLIC shop_database nlohmann_json::nlohmann_json PkgConfig::shop_rabbitmq)

add_custom_target(shop)
function(shop_program name source library)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
  add_dependencies(shop ${name})
endfunction()

shop_program(shop-order order_service.cpp shop_database)
shop_program(shop-closer order_closer.cpp shop_messaging)
shop_program(shop-inventory inventory_service.cpp shop_messaging)
shop_program(shop-coupon coupon_service.cpp shop_messaging)
shop_program(shop-queues queues.cpp shop_messaging)
