/* Tests of whether two measurements differ by more than chance. */
#pragma once

/* Numbers of independent observations, which is what noise depends on. */
struct counts {
	double before, after;
};

/*
 * The statistic of a G-test with Yates's correction: that these counts have the ratio of the
 * reference counts, or, without any, exactly the given ratio of after to before.
 */
double deviance(struct counts own, const struct counts *reference, double ratio);
/* Its two-sided p-value. */
double chance(struct counts own, const struct counts *reference, double ratio);
/* The two-sided p-value of Student's t, for at least one degree of freedom. */
double t_chance(double t, unsigned freedom);
