#!/bin/bash
# Usage: program.sh prepare|run NAME FOLDER
# A program of the corpus, for a few seconds. Servers listen on loopback, and bring their own load.
set -eu

step=$1 name=$2
here=$(cd "${0%/*}" && pwd)
tools=$here/../../../scripts/toolchain.sh
jdk=/usr/lib/jvm/java-17-openjdk-amd64
postgres=$(echo /usr/lib/postgresql/*/bin)
[ -d "$3" ] || mkdir "$3"
cd "$3"
[ -s address.txt ] || ruby -rsocket -e 'puts "127.0.0.1:#{TCPServer.new("127.0.0.1", 0).addr[1]}"' >address.txt
read -r address <address.txt

as_postgres() { setpriv --reuid postgres --regid postgres --clear-groups "$@"; }

# Runs the server that is its arguments, under load.
serve() {
	"$@" &
	until (: <"/dev/tcp/${address/://}") 2>/dev/null; do sleep 0.05; done
	wrk -t 1 -c 8 -d 3 "http://$address/" >/dev/null
	kill $!
	wait
}

case $step-$name in
prepare-go-build) "$tools" go version ;;
run-go-build) GOCACHE=$PWD/cache "$tools" go build -a encoding/json ;;
prepare-go-server) GOCACHE=$PWD/cache "$tools" go build -o server "$here/server.go" ;;
run-go-server) serve ./server "$address" ;;
prepare-rustc) "$tools" rustc --version ;;
run-rustc) "$tools" rustc -O --emit obj "$here/words.rs" ;;
run-openssl)
	for algorithm in aes-256-gcm chacha20-poly1305 aes-128-cbc sha256 sha512; do
		openssl speed -seconds 1 -bytes 16384 -evp $algorithm
	done
	openssl speed -seconds 1 rsa2048 ecdsap256 ecdhx25519
	;;
prepare-javac-*) unzip -qo $jdk/lib/src.zip 'java.net.http/*' ;;
run-javac-*)
	find java.net.http -name '*.java' ! -name module-info.java -exec $jdk/bin/javac "-J-XX:+Use${name#javac-}GC" \
		-nowarn -proc:none -d classes --patch-module java.net.http=java.net.http {} +
	;;
run-sqlite3)
	sqlite3 :memory: 'create table t as select value a, hex(randomblob(16)) b from generate_series(1, 1500000);
		create index i on t(b); select count(*) from t x join t y on x.b = y.b'
	;;
prepare-git) cp -r /usr/include . ;;
run-git) rm -rf .git && git init -q && git add include && git -c user.name=- -c user.email=- commit -qm all && git repack -adfq ;;
prepare-xz) tar cf - /usr/include | head -c 16M >input ;;
run-xz) xz -T 2 -c input >/dev/null ;;
prepare-postgres) chown postgres . && as_postgres "$postgres/initdb" -N data ;;
run-postgres)
	as_postgres "$postgres/pg_ctl" -D data -o "-k $PWD -h '' -F" -l log start
	as_postgres "$postgres/pgbench" -h "$PWD" -i && as_postgres "$postgres/pgbench" -h "$PWD" -c 4 -T 3
	as_postgres "$postgres/pg_ctl" -D data stop
	;;
prepare-nginx)
	echo "daemon off; pid pid; events {} http { access_log access; gzip on; server { listen $address; root /usr/share/nginx/html; } }" >nginx.conf
	;;
run-nginx) serve /usr/sbin/nginx -p "$PWD" -e errors -c nginx.conf ;;
prepare-*) ;;
*) echo "Unknown program: $name" >&2 && exit 2 ;;
esac
