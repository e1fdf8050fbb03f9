package drover.launcher;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLDecoder;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;

/**
 * The application loader's queue of URLs to open. The JDK puts what a manifest names at its front,
 * and this one swaps each that would lead to the agent's own file for its twin in the view.
 */
@SuppressWarnings("serial")
final class SearchPath extends ArrayDeque<URL> {
  private static final String URL_CLASS_PATH = "jdk.internal.loader.URLClassPath";

  private final Map<String, File> detours;

  private SearchPath(Map<String, File> detours) {
    this.detours = detours;
  }

  /** Takes the launcher's jar off the application loader's path, and sets up the detours. */
  @SuppressWarnings("unchecked")
  static void adjust(File launcherJar, Map<String, File> detours)
      throws ReflectiveOperationException, IOException {
    ClassLoader loader = ClassLoader.getSystemClassLoader();
    Object classPath = Internals.field("jdk.internal.loader.BuiltinClassLoader", "ucp").get(loader);
    List<URL> all = (List<URL>) Internals.field(URL_CLASS_PATH, "path").get(classPath);
    Field queueField = Internals.field(URL_CLASS_PATH, "unopenedUrls");
    ArrayDeque<URL> queue = (ArrayDeque<URL>) queueField.get(classPath);

    if (launcherJar.getPath().equals(pathOf(all.get(all.size() - 1)))) {
      if (all.remove(all.size() - 1) == queue.peekLast()) {
        queue.removeLast();
      }
    }
    if (!detours.isEmpty()) {
      SearchPath replacement = new SearchPath(detours);
      for (URL url : queue) {
        replacement.addLast(url);
      }
      queueField.set(classPath, replacement);
    }
  }

  @Override
  public void addFirst(URL url) {
    try {
      // Unlike a Path, a URI can have letters that the locale lacks.
      URI normal = new URI(null, null, new File(pathOf(url)).getPath(), null).normalize();
      File twin = detours.get(new File(normal.getPath()).getPath());
      super.addFirst(twin == null ? url : twin.toURI().toURL());
    } catch (IOException | URISyntaxException | IllegalArgumentException notAPath) {
      super.addFirst(url);
    }
  }

  private static String pathOf(URL url) throws IOException {
    String path = url.getPath();
    return path.indexOf('%') < 0 ? path : URLDecoder.decode(path.replace("+", "%2b"), "UTF-8");
  }
}
