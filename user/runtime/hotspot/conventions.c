/* A frame does not say which jar its class came from, so libraries are known by their packages. */
#include <stddef.h>

#include "profile/languages.h"

#define THIRD_PARTIES                                                                              \
	"org\\.(?:apache|eclipse)\\.\\w+|"                                                         \
	"org\\.(?:springframework|hibernate|jboss|glassfish|junit|gradle|slf4j|postgresql|h2|"     \
	"mariadb|sqlite|mongodb|jooq|bouncycastle|jetbrains|codehaus|jruby|yaml|json|aspectj|"     \
	"objectweb|mockito|antlr|thymeleaf|xnio|rocksdb|xerial|joda|jsoup|mybatis|quartz)|"        \
	"com\\.(?:google\\.\\w+|fasterxml|zaxxer|mysql|amazonaws|squareup|netflix|lmax|typesafe|"  \
	"esotericsoftware|github\\.benmanes)|"                                                     \
	"io\\.(?:netty|grpc|micrometer|undertow|vertx|quarkus|micronaut|reactivex|opentelemetry|"  \
	"lettuce|prometheus|ktor|dropwizard)|"                                                     \
	"ch\\.qos|net\\.bytebuddy|software\\.amazon|redis\\.clients|oracle\\.jdbc|"                \
	"jakarta|scala|kotlinx?|clojure|groovy|akka|reactor|okhttp3|okio|javassist|freemarker"

const struct conventions hotspot_conventions = {
	.goes_by_name = true,
	.libraries =
		(const char *const[]){
			"^((?:com\\.)?sun\\.tools\\.\\w+|(?:javax?|jdk|(?:com\\.)?sun)\\.\\w+|org\\.(?:w3c|xml|ietf))\\.",
			"^(" THIRD_PARTIES ")\\.",
			"(\\$Proxy|CGLIB|\\$HibernateProxy|\\$ByteBuddy)",
			NULL,
		},
	.launchers =
		"^(java\\.lang|java\\.util|java\\.security|jdk\\.internal|sun\\.launcher|sun\\.nio)\\.",
	.collector =
		"^(GC Thread#|G1 (Conc|Refine|Main|Young|Service)|ParGC Thread|CMS (Thread|Main)|Shenandoah |[XZ](Worker|Driver|Director))|^VM_(G1|Gen|Parallel|Serial|CMS|Shenandoah|[XZ])\\w*::doit$",
	.compiler =
		"^(C[12] CompilerThre|JVMCI\\S* ?Compiler|CompileBroker::compiler_thread_loop$)",
	.serials =
		"(?<=\\$Proxy|jdk\\.proxy|GeneratedMethodAccessor|GeneratedConstructorAccessor)[0-9]+|"
		"(?<=CGLIB|ByGuice)\\$\\$[0-9a-f]+|(?<=\\$HibernateProxy|\\$ByteBuddy|\\$MockitoMock)\\$\\w+",
};
