/* The parts that the summaries of code and of heaps share. Those that begin leave the line open. */
#pragma once

#include "analysis/findings.h"
#include "format/table.h"

void summary_begin_heading(const struct view *view, int64_t total, int64_t unfiltered_total,
			   FILE *out);
/* A line of those that round to at least 1% of the whole. */
void summary_write_shares(const char *title, const struct share *shares, guint count, int64_t whole,
			  FILE *out);
void summary_write_findings(const GArray *findings, FILE *out);
/*
 * The title of the commands to run next, and the first finding's command or else the fallback,
 * which may be NULL. False if it wrote none.
 */
bool summary_begin_next(const struct view *view, const GArray *findings, uint32_t pid,
			const char *fallback, FILE *out);
void summary_begin_report(const struct view *view, FILE *out);

void write_heap_summary(const struct view *bare, FILE *out);
