/* What the Ruby under test can do. */
#pragma once

#include "support/recorded.h"

#define RUBY_PROGRAM(name) "tests/programs/ruby/" name ".rb"

/* 301 for 3.1. */
int ruby_version(void);
/* "" and then the option of each JIT that it has, ending in NULL. */
const char *const *ruby_modes(void);
/* The path of its shared library. */
const char *ruby_library(void);

/* Less all that matches the regular expression, line by line. The caller frees it. */
char *text_without(const char *text, const char *pattern);
/* Records places.rb; and holds each stack against the backtrace that Ruby gave there. */
struct recorded record_ruby_places(const char *mode);
void assert_ruby_places(struct recorded places);

/* Redmine under puma on loopback, once it has answered; and four clients that keep it busy. */
struct child redmine_start(void);
struct child redmine_load(void);
/* The path is absolute, or from Redmine's folder. */
struct child redmine_start_from(const char *rackup_file);
