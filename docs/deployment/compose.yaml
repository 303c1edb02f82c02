# A hub behind Caddy, with daily backups. See ../deployment.md.
name: lode

services:
  lode:
    build: ../..
    restart: unless-stopped
    environment:
      LODE_HUB: "1"
      LODE_ADDR: 0.0.0.0
      LODE_HUB_PROXIES: 172.30.0.200
      LODE_BACKUP_DIR: /var/lib/lode-backups
    volumes: ["state:/var/lib/lode", "backups:/var/lib/lode-backups"]

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      LODE_SITE: ${LODE_SITE:?name the server, as LODE_SITE=lode.example}
      LODE_BACKEND: lode:8080
    ports: ["80:80", "443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    networks: {default: {ipv4_address: 172.30.0.200}}

networks:
  default:
    ipam: {config: [{subnet: 172.30.0.0/24}]}

volumes: {state: {}, backups: {}, certificates: {}}
