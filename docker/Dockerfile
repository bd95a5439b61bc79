# From the root of the checkout: docker build --file docker/Dockerfile --tag aftercommit:0.1.0 .
FROM mambaorg/micromamba:2 AS micromamba

FROM debian:12-slim AS build
COPY --from=micromamba /bin/micromamba /usr/local/bin/
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates
WORKDIR /src
COPY . .
RUN scripts/package /package

FROM build AS shop-build
RUN apt-get install -y --no-install-recommends libmysqlcppconn-dev \
 && cmake --preset release -DAFTERCOMMIT_SHOP=ON \
 && cmake --build --preset release --target shop

# The example services, for compose.yaml.
FROM debian:12-slim AS shop
RUN apt-get update \
 && apt-get install -y --no-install-recommends libfmt9 libmysqlcppconn7v5 librabbitmq4 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=shop-build /src/build/examples/shop/shop-* /usr/local/bin/
USER 65532:65532

FROM debian:12-slim AS aftercommit
RUN --mount=from=build,source=/package,target=/package \
    apt-get update \
 && apt-get install -y --no-install-recommends /package/*.deb \
 && rm -rf /var/lib/apt/lists/*
USER 65532:65532
EXPOSE 9480
ENTRYPOINT ["aftercommit"]
CMD ["run", "/etc/aftercommit/config.toml"]
