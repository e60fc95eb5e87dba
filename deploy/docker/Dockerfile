# From the top of the repository: docker build --file deploy/docker/Dockerfile --tag klmcp .
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --release --bin klmcp --bin klmcp-server

FROM debian:bookworm-slim
# git is for sync, curl for health checks, and tini passes signals on.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data klmcp \
    && install --directory --owner klmcp --group klmcp /data
COPY --from=build /src/target/release/klmcp /src/target/release/klmcp-server /usr/local/bin/
USER 10001:10001
ENV KLMCP_DATA_DIR=/data KLMCP_BIND=0.0.0.0 KLMCP_LOG=info KLMCP_LOG_FORMAT=json
VOLUME /data
EXPOSE 8642
ENTRYPOINT ["tini", "-g", "--", "klmcp"]
CMD ["serve", "--http"]
