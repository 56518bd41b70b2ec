#!/bin/bash
# Usage: wordpress.sh PORT FOLDER PHP_OPTION...
# Serves a copy of Debian's WordPress on loopback, from an empty folder, and prints a line once it
# does. Run it as the first process of a PID namespace, so that its servers end with it.
set -euo pipefail

port=$1 folder=$2
shift 2
"$(dirname "$0")/../../scripts/need-packages.sh" wordpress
cd "$folder"
cp -rL /usr/share/wordpress site 2>copy.log || test -e site/index.php

mariadb-install-db --no-defaults --datadir="$folder/data" >database.log
/usr/sbin/mariadbd --no-defaults --user=root --datadir="$folder/data" --socket="$folder/database" \
	--skip-networking --skip-grant-tables 2>>database.log &
until [ -S database ]; do sleep 0.1; done

cat >site/wp-config.php <<END
<?php
const DB_NAME = 'test', DB_USER = 'root', DB_PASSWORD = '', DB_HOST = 'localhost:$folder/database';
const WP_HOME = 'http://127.0.0.1:$port', WP_SITEURL = WP_HOME;
const WP_HTTP_BLOCK_EXTERNAL = true, DISABLE_WP_CRON = true;
\$table_prefix = 'wp_';
require_once __DIR__ . '/wp-settings.php';
END
php8.2 >&2 <<'END'
<?php
const WP_INSTALLING = true;
function wp_new_blog_notification() {}
require 'site/wp-load.php';
require 'site/wp-admin/includes/upgrade.php';
wp_install('Shop', 'owner', 'owner@example.com', false);
update_option('permalink_structure', '/archives/%post_id%');
delete_option('rewrite_rules');
END
echo '<?php opcache_reset();' >site/reset.php

cat >fpm.conf <<END
error_log = $folder/fpm.log
[site]
listen = $folder/fpm
pm = static
pm.max_children = 4
pm.max_requests = 50
END
/usr/sbin/php-fpm8.2 --allow-to-run-as-root -y fpm.conf "$@"

cat >nginx.conf <<END
user root; pid nginx.pid; events {}
http {
	access_log off;
	server {
		listen 127.0.0.1:$port;
		include /etc/nginx/fastcgi_params;
		fastcgi_param HTTP_HOST \$http_host;
		fastcgi_param SCRIPT_FILENAME $folder/site\$uri;
		location / { rewrite ^ /index.php; }
		location ~ \.php$ { fastcgi_pass unix:$folder/fpm; }
	}
}
END
/usr/sbin/nginx -p "$folder" -e nginx.log -c nginx.conf
echo ready
wait
