package probe;

import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.security.CodeSource;
import java.util.*;
import java.util.concurrent.*;
import java.util.zip.CRC32;

/** Prints what a program can learn about its class path, with paths from the tool's folder on. */
public class Fidelity {
  private static final ClassLoader LOADER = Fidelity.class.getClassLoader();
  private static final URL OWN_JAR = sourceOf(Fidelity.class).getLocation();

  public static void main(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "exit":
        System.err.println("leaving");
        System.exit(42);
        break;
      case "throw":
        throw new IllegalStateException("nobody catches this");
      case "archives": // The one look that may tell, and so shows that an archive is in use.
        Files.lines(Paths.get("/proc/self/maps"))
            .filter(line -> line.endsWith(".jsa"))
            .forEach(System.out::println);
        break;
      case "child":
        classes();
        resources();
        break;
      default:
        surroundings();
        threads();
        classes();
        resources();
        ownLoader();
        child();
        files();
    }
  }

  private static void surroundings() {
    show("class path", () -> System.getProperty("java.class.path"));
    show("command", () -> System.getProperty("sun.java.command"));
    show("properties", () -> new TreeSet<>(System.getProperties().stringPropertyNames()));
    show("loader", () -> LOADER.getClass());
    show("context loader", () -> Thread.currentThread().getContextClassLoader() == LOADER);
    show("threads", () -> Thread.activeCount());
  }

  /** Each thread loads all the classes, starting at another one. */
  private static void threads() throws Exception {
    int threads = 16;
    int classes = 160;
    CyclicBarrier start = new CyclicBarrier(threads);
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    List<Future<Set<Class<?>>>> loaded = new ArrayList<>();
    for (int thread = 0; thread < threads; thread++) {
      int first = thread * classes / threads;
      loaded.add(pool.submit(() -> {
        start.await();
        Set<Class<?>> own = new HashSet<>();
        for (int index = 0; index < classes; index++) {
          own.add(Class.forName("herd.Cow" + (first + index) % classes));
        }
        return own;
      }));
    }
    pool.shutdown();
    Set<Class<?>> all = new HashSet<>();
    for (Future<Set<Class<?>>> own : loaded) {
      all.addAll(own.get());
    }
    show("loaded by many threads", all::size);
  }

  private static void classes() {
    String names = "probe.Fidelity order.Twin release.Twin sealed.Inside sealed.Intruder "
        + "signed.Trusted signed.Intruder wide.Last loose.InFolder named.Absolutely "
        + "named.Later odd.Huge odd.Cut odd.Noise odd.Absent";
    for (String name : names.split(" ")) {
      show(name, () -> describe(Class.forName(name)));
    }
    for (Runnable service : ServiceLoader.load(Runnable.class)) {
      show("service", service::getClass);
    }
  }

  private static String describe(Class<?> type) throws Exception {
    Package home = type.getPackage();
    CodeSource source = sourceOf(type);
    return String.join(" ", type.getConstructor().newInstance().toString().split("@")[0],
        "from " + source.getLocation(), "version " + home.getImplementationVersion(),
        home.getSpecificationTitle(), home.isSealed() ? "sealed" : "open",
        source.getCodeSigners() == null ? "unsigned" : "signed");
  }

  private static void resources() {
    String names = "note.txt,odd name#1%.txt,release/Twin.class,order/,order,filler/65999,"
        + "META-INF/MANIFEST.MF,absent.txt";
    for (String name : names.split(",")) {
      show("first " + name, () -> LOADER.getResource(name));
      show("all " + name, () -> Collections.list(LOADER.getResources(name)));
    }
    show("notes", () -> {
      List<String> notes = new ArrayList<>();
      for (URL url : Collections.list(ClassLoader.getSystemResources("note.txt"))) {
        InputStream input = new URI(url.toString()).toURL().openStream();
        notes.add(new BufferedReader(new InputStreamReader(input)).readLine());
      }
      return notes;
    });
    show("connection", () -> {
      JarURLConnection jar = (JarURLConnection) LOADER.getResource("note.txt").openConnection();
      return Arrays.asList(jar.getJarFile().getName(), jar.getJarFile().size(),
          jar.getContentLength(), jar.getJarEntry().getTime(), jar.getMainAttributes().entrySet());
    });
  }

  private static void ownLoader() throws Exception {
    try (URLClassLoader own = new URLClassLoader(new URL[] {OWN_JAR}, null)) {
      show("own loader", () -> describe(own.loadClass("named.Absolutely")));
      show("own loader's notes", () -> Collections.list(own.getResources("note.txt")));
    }
  }

  private static void child() {
    ProcessBuilder child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-cp",
        System.getProperty("java.class.path"), "probe.Fidelity", "child");
    show("child", () -> child.inheritIO().start().waitFor());
  }

  private static void files() {
    for (String entry : System.getProperty("java.class.path").split(":")) {
      Path path = Paths.get(entry);
      show("real path", path::toRealPath);
      if (Files.isRegularFile(path)) {
        show("bytes", () -> {
          CRC32 sum = new CRC32();
          sum.update(Files.readAllBytes(path));
          return Files.size(path) + " " + sum.getValue();
        });
      }
    }
  }

  private static CodeSource sourceOf(Class<?> type) {
    return type.getProtectionDomain().getCodeSource();
  }

  private static void show(String what, Callable<Object> look) {
    Object seen;
    try {
      seen = look.call();
    } catch (Exception | LinkageError failure) {
      seen = failure;
    }
    // Only the folder of this very jar is cut, so a path that leads elsewhere stands out.
    String above = OWN_JAR.getPath().substring(0, OWN_JAR.getPath().indexOf("/the%20tool/"));
    System.out.println(what + ": " + String.valueOf(seen).replace(above, ""));
  }
}
