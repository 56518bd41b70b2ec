#include "base/statistics.h"

#include <math.h>

static double g_term(double observed, double expected)
{
	return observed > 0 ? 2 * observed * log(observed / expected) : 0;
}

double deviance(struct counts own, const struct counts *reference, double ratio)
{
	double sum = own.before + own.after;
	double others = reference ? reference->before + reference->after : 0;

	if (sum <= 0 || (reference && others <= 0))
		return 0;

	double share =
		reference ? (own.after + reference->after) / (sum + others) : ratio / (1 + ratio);
	double excess = own.after - sum * share;
	double shift = copysign(fmin(fabs(excess), 0.5), excess);
	double g = g_term(own.after - shift, sum * share) +
		   g_term(own.before + shift, sum * (1 - share));

	if (reference)
		g += g_term(reference->after + shift, others * share) +
		     g_term(reference->before - shift, others * (1 - share));
	return fmax(g, 0);
}

double chance(struct counts own, const struct counts *reference, double ratio)
{
	return erfc(sqrt(deviance(own, reference, ratio) / 2));
}

/* For whole degrees of freedom the distribution is a finite series in the angle's cosine. */
double t_chance(double t, unsigned freedom)
{
	double angle = atan(fabs(t) / sqrt(freedom)), cosine = cos(angle);
	double term = freedom % 2 ? cosine : 1, sum = 0;

	for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return 1 - (freedom % 2 ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum);
}
