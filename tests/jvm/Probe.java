package probe;

import java.io.*;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.nio.file.*;
import java.util.*;
import java.util.zip.CRC32;

/** Prints what a program can see of its class path. The argument picks what to look at. */
public class Probe implements Runnable {
  public void run() {}

  public static void main(String[] arguments) throws Exception {
    File own = new File(Probe.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    switch (arguments[0]) {
      case "look":
        look(own);
        break;
      case "notes":
        printAll("note.txt");
        break;
      case "file":
        System.out.println(sum(new FileInputStream(own)));
        break;
      case "child":
        List<String> command = new ArrayList<>();
        command.add(System.getProperty("java.home") + "/bin/java");
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        Collections.addAll(
            command, "-cp", System.getProperty("java.class.path"), "probe.Probe", "look");
        System.out.println(new ProcessBuilder(command).inheritIO().start().waitFor());
        break;
      case "pause":
        new File("paused").createNewFile();
        while (!new File("go").exists()) {
          Thread.sleep(10);
        }
        System.out.println(sum(Probe.class.getResourceAsStream("/ballast.bin")));
        break;
      default:
        System.out.println(Class.forName("probe.Chain0").getMethod("length").invoke(null));
    }
    System.exit(3);
  }

  static void look(File own) throws Exception {
    System.out.println(new java.util.jar.JarFile(own).size() + " " + own.getName());
    System.out.println(Probe.class.getPackage().getImplementationVersion());
    System.out.println(Probe.class.getPackage().isSealed());
    System.out.println(Probe.class.getClassLoader().getClass());
    System.out.println(Probe.class.getSigners() == null ? "unsigned" : "signed");
    for (String entry : System.getProperty("java.class.path").split(":")) {
      System.out.println(new File(entry).getName());
    }
    for (Runnable service : ServiceLoader.load(Runnable.class)) {
      System.out.println(service.getClass());
    }
    printAll("note.txt");
    printAll("twin.txt");
    printAll("META-INF/MANIFEST.MF");
    System.out.println(Probe.class.getResource("/absent.txt"));

    long[] sums = new long[32];
    List<Thread> threads = new ArrayList<>();
    for (int index = 0; index < sums.length; index++) {
      int part = index;
      threads.add(new Thread(() -> {
        Thread.currentThread().interrupt();
        sums[part] =
            sum(Probe.class.getResourceAsStream("/part" + part)) + (Thread.interrupted() ? 0 : 1);
      }));
      threads.get(index).start();
    }
    for (Thread thread : threads) {
      thread.join();
    }
    System.out.println(Arrays.toString(sums));
  }

  static void printAll(String name) throws IOException {
    for (URL url : Collections.list(ClassLoader.getSystemResources(name))) {
      System.out.println(url.getProtocol() + " " + name + " " + sum(url.openStream()));
    }
  }

  static long sum(InputStream input) {
    CRC32 sum = new CRC32();
    byte[] block = new byte[100000];
    try {
      for (int count; (count = input.read(block)) > 0;) {
        sum.update(block, 0, count);
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    return sum.getValue();
  }
}
