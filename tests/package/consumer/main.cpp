bool cpp_file_works();
bool cu_file_works();

int main() {
#ifdef WITH_CPP
  if (!cpp_file_works()) return 1;
#endif
#ifdef WITH_CU
  if (!cu_file_works()) return 2;
#endif
  return 0;
}
