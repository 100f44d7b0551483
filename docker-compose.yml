# Orrery and its Postgres. See docs/operating.md. Settings go in .env, which must give a password:
#
#   (umask 077; echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >>.env)
name: orrery

services:
  orrery:
    build: .
    restart: unless-stopped
    env_file:
      - path: .env
        required: false
    environment:
      ORRERY_DATABASE_URL: postgres://orrery@postgres/orrery?sslmode=disable
      # Apart from the URL, where some characters would need escaping.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a password in .env; the top of docker-compose.yml shows how}
      ORRERY_PUBLIC_URL: ${ORRERY_PUBLIC_URL:-http://127.0.0.1:8080}
    ports:
      # Plain HTTP, for a TLS proxy on this machine.
      - 127.0.0.1:8080:8080
    volumes:
      # It holds secret.json, without which no backup can be restored.
      - data:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: orrery
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql
    shm_size: 256m
    healthcheck:
      # Over TCP, since at its first start it answers on the socket before it is ready.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=orrery]
      interval: 2s
      retries: 60

volumes:
  data:
  postgres:
