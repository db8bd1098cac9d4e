// The little complex arithmetic that Fourier inversion and the Hankel function need.
//
// @depends: elementary

typedef struct {
  double re, im;
} nm_complex;

nm_complex nm_complex_of(double re, double im) {
  const nm_complex z = {re, im};
  return z;
}

nm_complex nm_times(nm_complex a, nm_complex b) {
  return nm_complex_of(fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re));
}

// For a divisor whose squared modulus is in range.
nm_complex nm_over(nm_complex a, nm_complex b) {
  const double inverse = 1 / fma(b.re, b.re, b.im * b.im);
  return nm_times(a, nm_complex_of(b.re * inverse, -b.im * inverse));
}

// exp(i pi x).
nm_complex nm_half_turns(double x) { return nm_complex_of(nm_cospi(x), nm_sinpi(x)); }
