import java.net.URL;
import java.util.Collections;

/** Uses a class and a resource of a second jar, and counts the manifests on its class path. */
public class Steady {
  /** Can be the system class loader. */
  public static class Loader extends ClassLoader {
    public Loader(ClassLoader parent) {
      super(parent);
    }
  }

  @SuppressWarnings("removal")
  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 0) {
      System.setSecurityManager(new SecurityManager());
    }
    System.out.println(Second.greeting());
    if (System.getSecurityManager() == null) {
      System.out.println(
          Collections.list(ClassLoader.getSystemResources("META-INF/MANIFEST.MF")).size());
      URL note = Steady.class.getResource("note.txt");
      System.out.println(new String(note.openStream().readAllBytes()));
      System.out.println(System.getenv("LANG") + " " + System.getProperty("sun.jnu.encoding"));
    }
  }
}

class Second {
  static String greeting() {
    return "second";
  }
}
