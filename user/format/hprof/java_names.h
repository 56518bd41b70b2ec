/* From the names that class files and the JVM use to those that Java's programmers do. */
#pragma once

/* The caller frees what each gives. */

char *java_text_to_utf8(const char *modified_utf8);
/* Such as java.util.Map$Entry or byte[][], less what changes from run to run. */
char *java_class_name(const char *internal_name);
