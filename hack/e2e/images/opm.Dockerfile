# A substitute for quay.io/operator-framework/opm.
FROM localhost/e2e/pause:test
COPY opm /bin/
COPY grpc-health-probe /bin/grpc_health_probe
USER 1001
