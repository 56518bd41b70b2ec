/* Which frames are the application's own, going by a saved profile alone, and renaming. */
#include "profile/origins.h"
#include "support/spelled_profile.h"

/* As the runtimes' installers lay them out. NULL is own code. */
static const char *const origins[][2] = {
	{ "ruby|f|/app/app/models/cart.rb", NULL },
	{ "ruby|f|/usr/share/redmine/lib/redmine/hook.rb", NULL },
	{ "ruby|f|/srv/gems/shop/lib/cart.rb", NULL },
	{ "ruby|f|/usr/local/bundle/gems/rack-test-2.1.0/lib/rack/test.rb", "rack-test" },
	{ "ruby|f|/app/vendor/bundle/ruby/3.3.0/gems/nokogiri-1.16.0-x86_64-linux/lib/nokogiri.rb",
	  "nokogiri" },
	{ "ruby|f|/app/vendor/bundle/ruby/3.3.0/bundler/gems/rails-0123456789ab/lib/rails.rb",
	  "rails" },
	{ "ruby|f|/home/u/.rbenv/versions/3.4.1/lib/ruby/3.4.0/json/common.rb", "json" },
	{ "ruby|f|/usr/lib/x86_64-linux-gnu/ruby/3.1.0/rbconfig.rb", "rbconfig" },
	{ "ruby|f|/usr/lib/ruby/vendor_ruby/sqlite3/database.rb", "sqlite3" },
	{ "ruby|f|/usr/share/ruby/set.rb", "set" },
	{ "ruby|f|/app/vendor/billing/tax.rb", "billing" },
	{ "ruby|f|<internal:kernel>", "internal" },
	{ "ruby|&Array#each|/app/app/models/cart.rb", "(built in)" },
	{ "python|f|/srv/shop/views.py", NULL },
	{ "python|f|/srv/.venv/lib/python3.12/site-packages/django/db/models.py", "django" },
	{ "python|f|/usr/lib/python3/dist-packages/six.py", "six" },
	{ "python|f|/usr/local/lib/python3.13t/json/encoder.py", "json" },
	{ "python|f|<frozen importlib._bootstrap>", "importlib" },
	{ "perl|f|/srv/shop/lib/Shop/Cart.pm", NULL },
	{ "perl|f|/usr/share/perl5/Perl/Tidy/Formatter.pm", "Perl/Tidy" },
	{ "perl|f|/srv/shop/local/lib/perl5/x86_64-linux/DBI.pm", "DBI" },
	{ "perl|f|/opt/perl/lib/site_perl/5.40.0/Moo/Role.pm", "Moo/Role" },
	{ "perl|f|(eval 28)", "eval" },
	{ "php|f|/srv/shop/src/Cart.php", NULL },
	{ "php|f|/var/www/wp-content/plugins/shop/cart.php", NULL },
	{ "php|f|/var/www/wp-includes/class-wp-hook.php", "wp-includes" },
	{ "php|f|/srv/shop/vendor/symfony/console/Application.php", "symfony/console" },
	{ "php|f|/srv/shop/vendor/composer/ClassLoader.php", "composer" },
	{ "php|f|/usr/share/php/Twig/Environment.php", "Twig" },
	{ "javascript|f|/srv/shop/cart.js", NULL },
	{ "javascript|f|/srv/shop/node_modules/@shop/tax/index.js", "@shop/tax" },
	{ "javascript|f|node:internal/streams/readable", "node" },
	{ "java|com.example.shop.Cart.total|com/example/shop/Cart.java", NULL },
	{ "java|Main.main|Main.java", NULL },
	{ "java|java.util.concurrent.FutureTask.run", "java.util" },
	{ "java|org.springframework.web.Servlet.run", "org.springframework" },
	{ "java|org.apache.catalina.core.Valve.invoke", "org.apache.catalina" },
	{ "java|com.example.Cart$$SpringCGLIB$$0.total", "CGLIB" },
	{ "native|parse|shop", NULL },
	{ "native|log.part.0|shop", NULL },
	{ "native|main.(*Cart).Total|shop", NULL },
	{ "native|github.com/me/shop/cart.Total|shop|/src/shop/cart/cart.go", NULL },
	{ "native|net/http.(*conn).serve|shop", "net" },
	{ "native|github.com/lib/pq.Open|shop|/root/go/pkg/mod/github.com/lib/pq@v1.10.9/conn.go",
	  "github.com/lib/pq" },
	{ "native|core::slice::sort|shop", "core" },
	{ "native|serde_json::de::parse|shop|/root/.cargo/registry/src/index-1/serde_json-1.0.1/src/de.rs",
	  "serde_json" },
	{ "native|qsort|libc.so.6", "libc.so" },
	/* Another tool's profile names no language. */
	{ "|f|/usr/local/bundle/gems/rack-2.2.6/lib/rack.rb", "rack" },
	{ "|f|/app/node_modules/@scope/package/index.js", "@scope/package" },
	{ "|f|/app/index.js", NULL },
};

START_TEST(a_frames_library_is_known_from_its_path_or_name)
{
	g_autofree char *line = g_strdup_printf("p/1/1;%s 1", origins[_i][0]);
	g_autoptr(Profile) profile = spelled_profile("cpu", line);
	struct origins *found = origins_new(profile);

	ck_assert_pstr_eq(found->frames[0].library, origins[_i][1]);
	origins_free(found);
}
END_TEST

#define PUMA "ruby|<main>|/usr/local/bin/puma;ruby|serve|/gems/puma-6.0.0/server.rb"
#define INDEX PUMA ";ruby|index|/app/shop.rb|3"
#define QUERY "ruby|query|/gems/pg-1.5.0/pg.rb"
#define TIDY "perl|<main>|/usr/bin/perltidy;perl|Tidy::run|/usr/share/perl5/Tidy.pm"

static const struct {
	const char *stacks, *own_match, *focus, *folded;
} cases[] = {
	/* Libraries, built-in methods, native code and the kernel go to their caller; marks stay.
	 */
	{ "ruby/1/1;" INDEX ";" QUERY ";native|read|libc.so.6;kernel|vfs_read 5\n"
	  "ruby/1/1;" INDEX ";ruby|&Array#each|/app/shop.rb;ruby|block|/app/shop.rb;[gc] 2\n"
	  "ruby/1/1;[truncated];" QUERY ";[gc] 1\nruby/1/1;" PUMA " 3",
	  .folded =
		  "ruby;[no own code] 3\nruby;[truncated];[no own code];[gc] 1\nruby;index 5\nruby;index;block;[gc] 2\n" },
	/* A server's master runs only the server, but is the same program as its workers. */
	{ "ruby/1/1;" PUMA " 50\nruby/2/2;" INDEX " 1",
	  .folded = "ruby;[no own code] 50\nruby;index 1\n" },
	/* A program that is installed as a library, beside one of the same name that is not. */
	{ "perl/1/1;" TIDY ";perl|Carp::carp|/usr/share/perl/5.36/Carp.pm 9\n"
	  "perl/1/1;perl|<main>|/usr/bin/perltidy;perl|main::BEGIN|/usr/bin/perltidy 1\n"
	  "perl/2/2;perl|main::go|/srv/job.pl;perl|Tidy::run|/usr/share/perl5/Tidy.pm 4",
	  .folded =
		  "perl;<main> (perltidy);Tidy::run 9\nperl;<main> (perltidy);main::BEGIN 1\nperl;main::go 4\n" },
	{ "shop/1/1;native|main|shop;native|sort|shop;native|qsort|libc.so.6;native|compare|shop 2",
	  .folded = "shop;main;sort;compare 2\n" },
	{ "ruby/1/1;" INDEX ";" QUERY ";ruby|&Array#each|/gems/pg-1.5.0/pg.rb 5\nruby/1/1;" INDEX
	  " 1",
	  "/pg-|^serve$", .folded = "ruby;serve 1\nruby;serve;query 5\n" },
	/* Focus sees the frames that are then hidden. */
	{ "ruby/1/1;" INDEX ";" QUERY " 5\nruby/1/1;" INDEX " 1", NULL, "query", "ruby;index 5\n" },
};

static GRegex *pattern(const char *text)
{
	return text ? g_regex_new(text, 0, 0, NULL) : NULL;
}

START_TEST(only_own_frames_show_and_the_total_stays)
{
	g_autoptr(Profile) profile = spelled_profile("cpu", cases[_i].stacks);
	g_autoptr(GRegex) own_match = pattern(cases[_i].own_match),
			  focus = pattern(cases[_i].focus);

	ck_assert_str_eq(made_text(profile, "folded",
				   (struct view_options){
					   .own = true, .own_match = own_match, .focus = focus }),
			 cases[_i].folded);
}
END_TEST

static const char *const serials[][2] = {
	{ "ruby|block in _app_views_issues__list_html_erb___4129075017472999118_39900",
	  "block in _app_views_issues__list_html_erb" },
	{ "ruby|_app_views_home_html_erb__2183694294130091055_39320", "_app_views_home_html_erb" },
	{ "ruby|Digest#sha__256_1", "Digest#sha__256_1" },
	{ "perl|<main>|(eval 28)", "<main> ((eval))" },
	{ "perl|Class::MOP::Class::__ANON__::SERIAL::12::new",
	  "Class::MOP::Class::__ANON__::SERIAL::new" },
	{ "java|jdk.proxy2.$Proxy41.find", "jdk.proxy.$Proxy.find" },
	{ "java|jdk.internal.reflect.GeneratedMethodAccessor7.invoke",
	  "jdk.internal.reflect.GeneratedMethodAccessor.invoke" },
	{ "java|Cart$$EnhancerBySpringCGLIB$$5f2a91c0.total", "Cart$$EnhancerBySpringCGLIB.total" },
	{ "java|Cart$HibernateProxy$aB3xYz9Q.total", "Cart$HibernateProxy.total" },
	{ "java|Cart$1.run", "Cart$1.run" },
	{ "python|<module>|<decorator-gen-12>", "<module> (<decorator-gen>)" },
};

START_TEST(a_stable_name_lacks_what_each_start_numbers)
{
	g_autofree char *line = g_strdup_printf("p/1/1;%s 1", serials[_i][0]);
	g_autoptr(Profile) profile = spelled_profile("cpu", line);
	g_autoptr(View) view = view_new(profile, &(struct view_options){ .stable_names = true });

	ck_assert_str_eq(view_label(view, view_row(view, 0)->stack.frames[1])->text,
			 serials[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_frames_library_is_known_from_its_path_or_name, 0,
			    G_N_ELEMENTS(origins));
	tcase_add_loop_test(tests, only_own_frames_show_and_the_total_stays, 0,
			    G_N_ELEMENTS(cases));
	tcase_add_loop_test(tests, a_stable_name_lacks_what_each_start_numbers, 0,
			    G_N_ELEMENTS(serials));
}
