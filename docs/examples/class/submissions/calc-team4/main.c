/* It does not compile. */
int main(void) {
  return result;
}
