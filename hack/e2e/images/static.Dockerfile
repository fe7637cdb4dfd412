# A substitute for distroless/static: the public roots, and no shell.
FROM scratch
COPY ca-certificates.crt /etc/ssl/certs/
